package harness.fuseki;

import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.jena.sparql.expr.NodeValue;
import org.apache.jena.sparql.function.FunctionBase2;

/** A SPARQL function that spends its time in a library: a hot spot, planted for tools to find. */
final class Distance extends FunctionBase2 {
    @Override
    public NodeValue exec(NodeValue one, NodeValue other) {
        return NodeValue.makeInteger(LevenshteinDistance.getDefaultInstance().apply(one.asString(), other.asString()));
    }
}
