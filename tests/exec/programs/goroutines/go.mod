module goroutines

go 1.16
