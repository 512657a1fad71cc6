"""Image editors behind one interface: open, hosted, your own, and a classical baseline."""
