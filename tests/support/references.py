"""Reference optima of the public data sets: soft margin, C = 1."""

LINEAR_OBJECTIVES = [
    ("heart_scale", 92.4733746),
    ("heart", 90.9957079),
    ("svmguide1", 376.376527),
    ("breast-cancer", 44.0579337),
    ("a9a", 11433.38724),
    ("w8a", 1486.820594),
]
