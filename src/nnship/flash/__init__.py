"""Writing an OS image to a card, with the settings of its first boot."""
