"""`deed key …`"""
