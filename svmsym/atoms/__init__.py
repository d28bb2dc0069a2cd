"""The table of atoms: each line below that imports one puts it into the notation."""

from svmsym.atoms.absolute import ABS as ABS
from svmsym.atoms.atom import Atom
from svmsym.atoms.entropy import ENTROPY as ENTROPY
from svmsym.atoms.exponential import EXP as EXP
from svmsym.atoms.length import LENGTH as LENGTH
from svmsym.atoms.log_sum_exp import LOG_SUM_EXP as LOG_SUM_EXP
from svmsym.atoms.logarithm import LOG as LOG
from svmsym.atoms.maximum import MAX as MAX
from svmsym.atoms.minimum import MIN as MIN
from svmsym.atoms.reciprocal import RECIPROCAL as RECIPROCAL
from svmsym.atoms.relative_entropy import RELATIVE_ENTROPY as RELATIVE_ENTROPY
from svmsym.atoms.root import SQRT as SQRT
from svmsym.atoms.softplus import SOFTPLUS as SOFTPLUS
from svmsym.atoms.square import SQUARE as SQUARE
from svmsym.atoms.square_over import SQUARE_OVER as SQUARE_OVER

ATOMS = {atom.name: atom for atom in list(globals().values()) if isinstance(atom, Atom)}
