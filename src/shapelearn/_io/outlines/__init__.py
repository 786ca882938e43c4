"""Closed outlines: from traces, chain codes and silhouettes."""
