Wings
 lm = 3
1 2
4 5
7 8.5

CURVES=1
POINTS=2
0 0
1 1
id=a
NUM=4
scale=1
