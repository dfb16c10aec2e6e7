"""The pages on which a person hears and corrects a recording's spans or a corpus's clips."""
