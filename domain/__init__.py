"""What things mean. Nothing here touches a clock, a disk or a network."""
