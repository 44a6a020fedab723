"""Tables: their schema, how they are read, and how they are made ready for learning."""
