"""Tables of any layout: text files, workbooks and DataFrames."""
