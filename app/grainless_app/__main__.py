from grainless_app.cli import main

raise SystemExit(main())
