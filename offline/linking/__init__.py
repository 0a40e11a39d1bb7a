"""Links browsed pages to catalogue items, and cuts their views into sessions (RUEL, section 3)."""
