"""Makes what the tests give to perfdecode: recordings, bundles, symbol files and pages."""
