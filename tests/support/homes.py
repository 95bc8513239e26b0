"""A small flat with two ways round, for tests that need a plan."""

FLAT = """version = 1
outline = [[0, 0], [6, 0], [6, 4], [0, 4]]
obstacles = [
  [[2.95, 0], [3.05, 0], [3.05, 0.6], [2.95, 0.6]],
  [[2.95, 1.4], [3.05, 1.4], [3.05, 2.8], [2.95, 2.8]],
  [[2.95, 3.6], [3.05, 3.6], [3.05, 4], [2.95, 4]],{more}
]
{keys}
[places]
dock = [0.7, 0.8, 0]
kitchen = [5.3, 0.8]
"living room" = [0.8, 3.3]
"""
NEAR_DOOR = "[[2.95, 0.6], [3.05, 0.6], [3.05, 1.4], [2.95, 1.4]],"
FAR_DOOR = "[[2.95, 2.8], [3.05, 2.8], [3.05, 3.6], [2.95, 3.6]],"
BEFORE_NEAR_DOOR = "[[[1.9, 0], [2.6, 0], [2.6, 1.5], [1.9, 1.5]]]"


def write_flat(path, more="", keys=""):
    path.write_text(FLAT.format(more=more, keys=keys))
    return path
