LM=3 
1. .2E+001 
+4.00000	5
70e-001 8,5
IMAGE=C:\São	Paulo\a.jpg
ID=a(1.0) 
COMMENT=ID=b
