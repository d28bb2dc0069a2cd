"""The table of atoms: each line below that imports one puts it into the notation."""

from svmsym.atoms.absolute import ABS as ABS
from svmsym.atoms.atom import Atom
from svmsym.atoms.maximum import MAX as MAX
from svmsym.atoms.minimum import MIN as MIN
from svmsym.atoms.square import SQUARE as SQUARE

ATOMS = {atom.name: atom for atom in list(globals().values()) if isinstance(atom, Atom)}
