package pineconform.adapter;

/** Serves Pineapple's Java engine to pine-conform. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        Adapter.serve(CustomOperators::register);
    }
}
