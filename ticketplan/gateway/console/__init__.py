"""The console: pages that are rendered here, and work without their one script."""
