"""Works tickets while processes and servers fail, then checks the promises. docs/faults.md has the method."""
