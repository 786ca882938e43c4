"""Tell specimens apart by the shape of their landmarks."""
