"""Text from outside made plain: markup, quoted history, times and keywords."""
