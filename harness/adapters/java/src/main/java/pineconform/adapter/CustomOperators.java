package pineconform.adapter;

/** In a copy of this folder, the place to link in your own operators. */
final class CustomOperators {
    private CustomOperators() {}

    /** Runs once, after the built-in operators are registered and before the first job. */
    static void register() {
        // For example: page.liam.pine.Registry.registerGlobal(MyOperator.SCHEMA, MyOperator::new);
    }
}
