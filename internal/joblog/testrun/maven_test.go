package testrun

import "testing"

const surefireFailure = `[INFO] Running a.OkTest
MARK
[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 0.1 s -- in a.OkTest
[INFO] Running a.BadTest
[ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 2.5 s <<< FAILURE! -- in a.BadTest
[ERROR] a.BadTest.serves -- Time elapsed: 2.4 s <<< ERROR!
java.io.IOException: no reply
	at a.BadTest.serves(BadTest.java:9)
Caused by: java.net.ConnectException
[ERROR] Errors:
[ERROR]   BadTest.serves:9 » IO no reply
[ERROR] Tests run: 2, Failures: 0, Errors: 1, Skipped: 0
`

func TestSurefire(t *testing.T) {
	wantFollowed(t, surefireFailure, "a.BadTest.serves (2.4s): java.io.IOException: no reply Caused by: java.net.ConnectException", inPassed)
}

func TestMavenBuildThatSucceedsHasNoFailures(t *testing.T) {
	wantFollowed(t, surefireFailure+"[INFO] BUILD SUCCESS\n", inPassed)
}
