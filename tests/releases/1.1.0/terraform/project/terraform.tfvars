guests = ["ann", "bob"]
