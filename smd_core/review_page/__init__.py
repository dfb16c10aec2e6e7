"""The page on which a person listens to spans and corrects them."""
