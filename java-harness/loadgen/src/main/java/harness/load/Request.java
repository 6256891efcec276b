package harness.load;

/** One HTTP request: a POST of a form if it has one, else a GET. */
final class Request {
    final String transaction;
    final String path;
    final String form;

    Request(String transaction, String path, String form) {
        this.transaction = transaction;
        this.path = path;
        this.form = form;
    }
}
