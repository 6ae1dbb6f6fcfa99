"""Print every opening of two stones off the two outer lines, for a side such as 9."""

import sys
from itertools import permutations, product

from azero.games.go.formats import COLUMNS

if __name__ == "__main__":
    side = int(sys.argv[1])
    inner = product(COLUMNS[2 : side - 2], range(3, side - 1))
    for black, white in permutations([f"{column}{row}" for column, row in inner], 2):
        print(black, white)
