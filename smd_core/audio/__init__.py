"""From a source to blocks of samples, and from blocks to one mono stream."""
