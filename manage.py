#!/usr/bin/env python3
from studyapp.cli import main

if __name__ == "__main__":
    main()
