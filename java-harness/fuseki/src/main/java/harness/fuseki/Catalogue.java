package harness.fuseki;

import java.util.Random;
import java.util.stream.Collectors;
import org.apache.jena.graph.Graph;
import org.apache.jena.graph.Node;
import org.apache.jena.graph.NodeFactory;
import org.apache.jena.sparql.core.DatasetGraph;
import org.apache.jena.sparql.expr.NodeValue;

/** A shop's products and their reviews, the same in every run. */
final class Catalogue {
    private static final int PRODUCTS = 2_000;
    private static final int CATEGORIES = 50;
    private static final int MAKERS = 40;
    private static final int REVIEWS_EACH = 3;
    private static final String[] WORDS =
            "red green blue steel wooden light heavy round square folding lamp chair table shelf kettle clock".split(" ");

    private Catalogue() {}

    static void fill(DatasetGraph dataset) {
        Random random = new Random(1);
        Graph shop = dataset.getDefaultGraph();
        for (int number = 0; number < PRODUCTS; number++) {
            Node product = name("product" + number);
            Node maker = name("maker" + (random.nextInt(MAKERS) + 1));
            Node label = words(random, 3);
            shop.add(product, name("label"), label);
            shop.add(product, name("description"), words(random, 40));
            shop.add(product, name("category"), name("category" + (number % CATEGORIES + 1)));
            shop.add(product, name("maker"), maker);
            shop.add(product, name("price"), NodeValue.makeInteger(random.nextInt(500)).asNode());
            // Each maker's list of products is a graph of its own.
            dataset.add(maker, product, name("label"), label);
            for (int i = 0; i < REVIEWS_EACH; i++) {
                Node review = name("review" + (number * REVIEWS_EACH + i));
                shop.add(review, name("of"), product);
                shop.add(review, name("stars"), NodeValue.makeInteger(random.nextInt(5) + 1).asNode());
            }
        }
    }

    private static Node name(String name) {
        return NodeFactory.createURI("urn:shop:" + name);
    }

    private static Node words(Random random, int count) {
        return NodeFactory.createLiteralString(
                random.ints(count, 0, WORDS.length).mapToObj(i -> WORDS[i]).collect(Collectors.joining(" ")));
    }
}
