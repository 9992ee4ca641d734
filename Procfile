worker: scrubjay run
