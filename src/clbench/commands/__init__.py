"""One command a file: options in, a library call, output out."""
