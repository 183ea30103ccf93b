"""From a configuration and its providers' schemas to the instances that it declares."""
