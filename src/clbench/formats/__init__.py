"""One module for each file that we read or write, with its only reader and writer."""
