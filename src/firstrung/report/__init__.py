"""Results for people to read: figures, tables, pages and the summary."""
