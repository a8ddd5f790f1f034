"""What stands behind `cli` and `runs`: finding, checking, executing and exporting chapters."""
