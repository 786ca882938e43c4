"""How well a classifier does on specimens that it has not seen."""
