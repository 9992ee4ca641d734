"""One module for each subject that has tables. Only that subject's store.py may import it."""
