"""The builders of the bundled word list and starter. They are not part of the installed package."""
