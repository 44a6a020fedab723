"""Decision lists whose tests are short conjunctions of literals."""
