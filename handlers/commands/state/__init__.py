"""`deed state …`"""
