// Another file reads this one with #include and its name.
