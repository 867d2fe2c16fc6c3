"""What an audit shows: its sentences, figures, page and files."""
