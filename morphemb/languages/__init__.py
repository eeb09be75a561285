"""What differs between languages, and the analysers that give lemmas."""
