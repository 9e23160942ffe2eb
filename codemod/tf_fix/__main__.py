import sys

from tf_fix.cli import main

sys.exit(main())
