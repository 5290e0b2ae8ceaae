"""The bundle: one relocatable archive and its manifest."""
