lm=3	a
1	2	3
NA NA NA
7 8.5 9
