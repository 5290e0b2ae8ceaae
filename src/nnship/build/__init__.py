"""From a plan to Conan packages."""
