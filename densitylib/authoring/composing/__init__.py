"""Making a homework from the bank of exercises, questions and investigations."""
