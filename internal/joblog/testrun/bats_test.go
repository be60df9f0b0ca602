package testrun

import "testing"

func TestBatsInTAP(t *testing.T) {
	wantFollowed(t, "1..2\nok 1 starts\n# MARK\nnot ok 2 serves\n# (in test file a.bats, line 4)\n#   `grep MARK log' failed\n# no reply\nMARK\n",
		"serves: no reply", inPassed, isQuoted, outside)
}

func TestBatsWithTicks(t *testing.T) {
	wantFollowed(t, "a.bats\n ✓ starts\n ✗ serves\n   (in test file a.bats, line 4)\n     `false' failed\n   no reply\n2 tests, 1 failure MARK\n", "serves: no reply", outside)
}
