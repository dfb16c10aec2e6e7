"""Every method and format that ships, registered as any other plugin is."""
