"""Write apes_reference.csv and apes_new.csv, a seeded, stratified split of apes.csv."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

DATA = Path(__file__).resolve().parent / "data"

apes = pd.read_csv(DATA / "apes.csv", dtype=str)
reference, new = train_test_split(apes, test_size=0.2, stratify=apes["label"], random_state=0)
reference.sort_index().to_csv(DATA / "apes_reference.csv", index=False)
new.sort_index().to_csv(DATA / "apes_new.csv", index=False)
